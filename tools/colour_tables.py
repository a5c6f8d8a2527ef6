"""Write engine/data/colour.npz from published data, as distributed with colour-science.

The data are the CIE 1931 2° observer, illuminant D65, and the three reflectance spectra of
Mallett and Yuksel, "Spectral Primary Decomposition for Rendering with sRGB Reflectance" (2019).
"""

from pathlib import Path

import colour
import numpy as np

TARGET = Path(__file__).parents[1] / "engine" / "data" / "colour.npz"


def main() -> None:
    basis = colour.recovery.MSDS_BASIS_FUNCTIONS_sRGB_MALLETT2019
    nanometres = basis.wavelengths
    observer = colour.MSDS_CMFS["CIE 1931 2 Degree Standard Observer"][nanometres]
    np.savez_compressed(
        TARGET,
        nanometres=nanometres,
        sensor=colour.RGB_COLOURSPACES["ITU-R BT.709"].matrix_XYZ_to_RGB @ observer.T,
        d65=colour.SDS_ILLUMINANTS["D65"][nanometres],
        basis=np.maximum(basis.values.T, 0),
    )


if __name__ == "__main__":
    main()
