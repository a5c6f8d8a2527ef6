"""Write engine/data/albedo.npz: the light that one bounce off GGX facets keeps.

The integrals use the engine's own sampling and masking, so the table restores exactly what they
lose. `microfacet.albedos` describes the axes.
"""

from pathlib import Path

import numpy as np

from cardioid.engine.device import Float4, Table, Vec3, entry, sqrt, to_float
from cardioid.engine.kernel.materials.microfacet import (
    COSINES,
    INDICES,
    MAX_CONTRAST,
    ROUGHNESSES,
    sample_vndf,
    unshadowed_share,
)
from cardioid.engine.kernel.materials.optics import fresnel, reflect, refract
from cardioid.engine.kernel.maths import dot

TARGET = Path(__file__).parents[1] / "engine" / "data" / "albedo.npz"
POINTS, STRIDE = 10946, 6765  # a Fibonacci lattice


@entry
def integrate(cos: float, alpha: float, eta: float, result: Table[Float4]) -> None:
    normal, to_eye, kept = Vec3(0.0, 0.0, 1.0), Vec3(sqrt(1.0 - cos * cos), 0.0, cos), Float4(0.0)
    for point in range(POINTS):
        u = (to_float(point) + 0.5) / to_float(POINTS)
        v = to_float(point * STRIDE % POINTS) / to_float(POINTS)
        facet = sample_vndf(alpha, normal, to_eye, u, v)
        share = fresnel(dot(to_eye, facet), eta)
        up, down = reflect(to_eye, facet).z, -refract(to_eye, facet, eta).z
        back = unshadowed_share(alpha, cos, up) if up > 0.0 else 0.0
        through = unshadowed_share(alpha, cos, down) if down > 0.0 else 0.0
        kept += Float4(share * back, (1.0 - share) * through, back, 0.0)
    result[0] = kept / to_float(POINTS)


def main():
    cosines = np.maximum(np.linspace(0, 1, COSINES) ** 2, 1e-4)
    alphas = np.maximum(np.linspace(0, 1, ROUGHNESSES) ** 2, 1e-4)
    signed = np.linspace(-1, 1, INDICES)
    contrasts = MAX_CONTRAST * signed * abs(signed) + 1e-5 * (signed == 0)
    table = np.zeros((INDICES, ROUGHNESSES, COSINES, 4), "f4")
    for z, y, x in np.ndindex(table.shape[:3]):
        integrate(cosines[x], alphas[y], (1 + contrasts[z]) / (1 - contrasts[z]), table[z, y, x])
    weights = cosines * np.gradient(cosines)
    weights[-1] /= 2
    table[..., 3] = (table[..., 2] @ weights / weights.sum())[..., None]
    np.savez_compressed(TARGET, albedos=table.astype("f2"))


if __name__ == "__main__":
    main()
