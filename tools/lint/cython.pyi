# The `cython` of the shadow copy. Pointers and arrays are Any: the compiler checks those.

import builtins
from collections.abc import Callable
from typing import Any, TypeAlias, TypeVar, overload

_T = TypeVar("_T")

char: TypeAlias = builtins.int
uchar: TypeAlias = builtins.int
short: TypeAlias = builtins.int
int: TypeAlias = builtins.int
uint: TypeAlias = builtins.int
long: TypeAlias = builtins.int
ulong: TypeAlias = builtins.int
longlong: TypeAlias = builtins.int
ulonglong: TypeAlias = builtins.int
size_t: TypeAlias = builtins.int
Py_ssize_t: TypeAlias = builtins.int
float: TypeAlias = builtins.float
double: TypeAlias = builtins.float
bint: TypeAlias = bool | Any  # it takes any value, and gives a bool
void: TypeAlias = None

@overload
def cast(kind: type[_T], value: object, /) -> _T: ...
@overload
def cast(kind: object, value: object, /) -> Any: ...
@overload
def declare(kind: type[_T], value: object = ..., /, *, visibility: str = ...) -> _T: ...
@overload
def declare(kind: object, value: object = ..., /, *, visibility: str = ...) -> Any: ...
def sizeof(kind: object, /) -> builtins.int: ...
def cclass(decorated: _T, /) -> _T: ...
def exceptval(value: object = ..., /, *, check: bool = ...) -> Callable[[_T], _T]: ...
def freelist(size: builtins.int, /) -> Callable[[_T], _T]: ...
def boundscheck(enabled: bool, /) -> Callable[[_T], _T]: ...

ccall = cfunc = final = inline = no_gc = cclass
cdivision = wraparound = boundscheck

class _NoGil:
    def __call__(self, decorated: _T, /) -> _T: ...
    def __enter__(self) -> None: ...
    def __exit__(self, *error: object) -> None: ...

nogil: _NoGil

def __getattr__(name: str) -> Any: ...
