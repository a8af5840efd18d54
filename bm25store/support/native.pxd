# Names that every compiled module shares.

from libc.stdint cimport int64_t, uint8_t, uint16_t, uint32_t, uint64_t

ctypedef uint8_t uint8
ctypedef uint16_t uint16
ctypedef uint32_t uint32
ctypedef uint64_t uint64
ctypedef int64_t int64

ctypedef const uint8_t* Bytes
ctypedef uint8_t* Output
ctypedef uint32_t* Numbers
ctypedef uint64_t* Words
ctypedef float* Floats

# LMDB's values may lie at any address; casting to these makes the access safe.
cdef packed struct Unaligned32:
    uint32_t value

cdef packed struct Unaligned64:
    uint64_t value

ctypedef Unaligned32* Loose32
ctypedef Unaligned64* Loose64

cdef union FloatBits:
    float real
    uint32_t bits

cdef extern from "Python.h":
    bint is_ascii "PyUnicode_IS_ASCII"(object text) noexcept

cdef extern from *:
    """
    #ifdef _MSC_VER
    #include <intrin.h>
    #define __builtin_popcountll __popcnt64
    #define __builtin_ctzll _tzcnt_u64
    #define __builtin_bswap64 _byteswap_uint64
    #define __builtin_prefetch(address) ((void)0)
    #endif
    """
    uint32_t count_ones "__builtin_popcountll"(uint64_t) noexcept nogil
    uint32_t trailing_zeros "__builtin_ctzll"(uint64_t) noexcept nogil
    uint64_t swap_bytes "__builtin_bswap64"(uint64_t) noexcept nogil
    void prefetch "__builtin_prefetch"(const void*) noexcept nogil
