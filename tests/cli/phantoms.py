"""The base phantom: a body with three unequal beads, which no flip or turn maps onto itself."""

from projector import Ellipsoid

MU = 0.02
BODY = Ellipsoid(MU, (0, 0, 0), (20, 18, 40))
BEADS = (
    Ellipsoid(0.04, (8.1, 3.2, 5.3), (2.5, 2.5, 2.5)),
    Ellipsoid(0.03, (-6.3, 6.4, -5.9), (3.0, 3.0, 3.0)),
    Ellipsoid(0.05, (-2.2, -8.7, 2.1), (2.0, 2.0, 2.0)),
)
PHANTOM = (BODY, *BEADS)

# Centres of discs in the source's plane that hold only the body, spread so that shading shows.
PATCHES = ((0, 0), (13, -3), (-13, -3), (3, 11), (7, -9))
PATCH_RADIUS = 3.0
