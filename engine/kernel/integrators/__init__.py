"""Light transport: eye paths, light paths, and the MIS weights between them."""
