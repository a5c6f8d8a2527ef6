"""All that kernels need from the machine: vectors, memory, compilation and threads."""

from .cache import set_cache_folder
from .compiler import Entry, entry, inlined, kernel, single
from .memory import Array, Long, Record, Resident, Table, atomic_add, dtype_of, lane_of, set_lane, table_of
from .threads import Workers
from .vectors import (
    Float4, Float8, Lanes, V, Vec3, Word4, at_most, below, blend, copysign, count_bits, floor, fma, largest, lowest_bit, maximum, minimum, power_of_two, reverse_bits, rotate, shift_up, smallest, sqrt, to_float, swap_halves, to_int, to_floats, total,
)

__all__ = [
"Array","Entry","Float4","Float8","Lanes","Long","Record","Resident","Table","V","Vec3","Word4","Workers","at_most","atomic_add","below","blend","copysign","count_bits","dtype_of","entry","floor","fma","inlined","kernel","lane_of","largest","lowest_bit","maximum","minimum","power_of_two","reverse_bits","rotate","set_cache_folder","set_lane","shift_up","single","smallest","sqrt","to_float","swap_halves","table_of","to_floats","to_int","total",
]
