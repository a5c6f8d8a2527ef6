"""DOC."""

# The kinds of ray, as bits of a visibility mask.
CAMERA_RAY, DIFFUSE_RAY, GLOSSY_RAY, TRANSMISSION_RAY, SCATTER_RAY, SHADOW_RAY = 1, 2, 4, 8, 16, 32

BOUNCED_RAYS = DIFFUSE_RAY | GLOSSY_RAY | TRANSMISSION_RAY | SCATTER_RAY

BODY_RAY = 64  # asks which bodies are where, whatever the user has hidden

HELD_OUT = 128  # beside them: the camera sees a hole in the picture
