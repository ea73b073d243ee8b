"""Generated from the C headers by ./dev generate. In a Literal, the place of a name is its value."""

from typing import Literal

UNSEEN = -1.6375e30
MAX_NSIDE = 32768
MAX_LMAX = 131072
MAX_MMAX = 1048576
MAX_THREADS = 4096
MAX_RINGS = 262144
MAX_RING_LENGTH = 1048576
MAX_PHI0 = 1000000
MAX_POINTS_LMAX = 32768
MAX_COUPLING_LMAX = 32768
MAX_COUPLING_SPIN = 3
MAX_COUPLING_FORMS = 4096
MAX_CORRELATED_FIELDS = 4096
Transform = Literal["sht", "ring_fft", "legendre", "none", "points", "rotation"]
BACKEND_CUDA = 0
BACKEND_CPU = 1
BACKEND_AUTO = 2
F64 = 0
F32 = 1
Arithmetic = Literal["double", "single"]
Field = Literal["real", "complex", "tqu", "gradient"]
Ordering = Literal[
    "ring",
    "nested",
    "xy",
    "xy_east",
    "xy_north",
    "xy_west",
    "xy_clockwise",
    "xy_east_clockwise",
    "xy_north_clockwise",
    "xy_west_clockwise",
]
AlmLayout = Literal["default", "m_major", "l_major", "dense", "real_packed"]
Weights = Literal["uniform", "ring"]
RingNorm = Literal["none", "backward", "forward", "ortho"]
RingPhase = Literal["meridian", "first_pixel"]
RingStrategy = Literal["auto", "per_length", "batched"]
GRID_LISTED = 0
GRID_GAUSS_LEGENDRE = 1
GRID_CLENSHAW_CURTIS = 2
GRID_FEJER_1 = 3
GRID_FEJER_2 = 4
GRID_MCEWEN_WIAUX = 5
GRID_MCEWEN_WIAUX_FLIPPED = 6
GRID_DRISCOLL_HEALY = 7
GRID_OCTAHEDRAL = 8
Quadrature = Literal["auto", "weights", "interpolated"]
ACCUMULATE = 1
ZERO_UNSEEN = 2
PIXEL_FACTORS_PER_COMPONENT = 4
L_FACTORS_PER_COMPONENT = 8
HOST_ARRAYS = 16
COMPLEX_FILTER = 32
UNCHECKED_POINTS = 64
UNSEEN_HOLES = 128
QUERY_FORWARD_IN_BYTES = 0
QUERY_FORWARD_OUT_BYTES = 1
QUERY_PLAN_BYTES = 2
QUERY_DEVICE = 3
QUERY_FLOPS = 4
QUERY_BACKEND = 5
NUMBER_F64 = 0
NUMBER_F32 = 1
NUMBER_I8 = 2
NUMBER_U8 = 3
NUMBER_I16 = 4
NUMBER_U16 = 5
NUMBER_I32 = 6
NUMBER_U32 = 7
NUMBER_I64 = 8
NUMBER_U64 = 9
PACKED_AS_PLAN = 0
PACKED_F64 = 1
PACKED_F32 = 2
PACKED_I64 = 3
Preconditioner = Literal["auto", "none", "diagonal"]
Coordinates = Literal["theta_phi", "lon_lat", "vector", "pixel"]
Interpolation = Literal["bilinear", "nearest"]
Missing = Literal["skipped", "spreads", "none"]
Statistic = Literal["sum", "mean", "count", "min", "max", "argmin", "argmax", "sum_of_squares"]
Taper = Literal["c1", "c2"]
Parity = Literal["both", "even", "odd"]
ARRAY_FORWARD_IN = 0
ARRAY_FORWARD_OUT = 1
ARRAY_SPECTRA = 2
ARRAY_BEAM = 3
ARRAY_RING_STATISTICS = 4
ARRAY_MAPS = 5
ARRAY_COEFFICIENTS = 6
ARRAY_WEIGHT_TABLE = 7
CUDA_DRIVER_VERSION = 0
CUDA_CUFFT_VERSION = 1
CUDA_DEVICE_COUNT = 2
CUDA_CURRENT_DEVICE = 3
DEVICE_ARCHITECTURE = 0
DEVICE_MEMORY_BYTES = 1
STREAM_IS_CAPTURING = 0
STREAM_IS_BUSY = 1
Exchange = Literal["auto", "direct", "staged"]
MPI_THIS_RANK = -1
MPI_QUERY_RING_COUNT = 1000
MPI_QUERY_ORDER_COUNT = 1001
MPI_QUERY_PIXEL_COUNT = 1002
MPI_QUERY_ALM_COUNT = 1003
MPI_QUERY_SENT_BYTES = 1004
MPI_QUERY_RECEIVED_BYTES = 1005
MPI_QUERY_EXCHANGE = 1006
MPI_QUERY_STAGING_BYTES = 1007
MPI_QUERY_ITEMS_PER_PASS = 1008
