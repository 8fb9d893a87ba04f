"""The part of cuTENSOR 2's C interface that the benchmark uses, as cutensor.h and cutensor/types.h declare it."""

import ctypes
from contextlib import ExitStack
from ctypes import POINTER, c_char_p, c_int, c_int32, c_int64, c_size_t, c_uint32, c_uint64, c_void_p

DATA_TYPES = {"float32": 0, "float64": 1, "float16": 2, "complex64": 4, "complex128": 5, "bfloat16": 14}
OP_IDENTITY = 1
OP_ADD = 3
ALGO_DEFAULT = -1
ALGO_DEFAULT_PATIENT = -6
JIT_MODE_NONE = 0
JIT_MODE_DEFAULT = 1
CACHE_MODE_NONE = 0
PLAN_PREFERENCE_CACHE_MODE = 1
PLAN_REQUIRED_WORKSPACE = 0

# Handles, descriptors, plans and streams are all opaque pointers, and enums are ints.
_NEW = POINTER(c_void_p)
_RESULT = (c_void_p, POINTER(c_int32))  # A descriptor and its modes.
_OPERAND = (*_RESULT, c_int)  # Those, and an operator.

# The parameters of each function, without the prefix of its name. Each returns a status.
SIGNATURES: dict[str, tuple[type, ...]] = {
    "Create": (_NEW,),
    "CreateTensorDescriptor": (c_void_p, _NEW, c_uint32, POINTER(c_int64), POINTER(c_int64), c_int, c_uint32),
    "CreatePermutation": (c_void_p, _NEW, *_OPERAND, *_RESULT, c_void_p),
    "CreateReduction": (c_void_p, _NEW, *_OPERAND, *_OPERAND, *_RESULT, c_int, c_void_p),
    "CreateContraction": (c_void_p, _NEW, *_OPERAND, *_OPERAND, *_OPERAND, *_RESULT, c_void_p),
    "CreatePlanPreference": (c_void_p, _NEW, c_int, c_int),
    "CreatePlan": (c_void_p, _NEW, c_void_p, c_void_p, c_uint64),
    "PlanPreferenceSetAttribute": (c_void_p, c_void_p, c_int, c_void_p, c_size_t),
    "PlanGetAttribute": (c_void_p, c_void_p, c_int, c_void_p, c_size_t),
    "Permute": (c_void_p,) * 6,
    "Reduce": (*(c_void_p,) * 8, c_uint64, c_void_p),
    "Contract": (*(c_void_p,) * 9, c_uint64, c_void_p),
    "DestroyTensorDescriptor": (c_void_p,),
    "DestroyOperationDescriptor": (c_void_p,),
    "DestroyPlanPreference": (c_void_p,),
    "DestroyPlan": (c_void_p,),
}


class Library:
    """cuTENSOR, with a handle on the current device."""

    def __init__(self, path: str) -> None:
        self.library = ctypes.CDLL(path)
        if not hasattr(self.library, "cutensorCreatePlan"):
            raise ValueError(f"{path} is not cuTENSOR 2")
        self.functions = {name: self.library[f"cutensor{name}"] for name in SIGNATURES}
        for name, function in self.functions.items():
            function.argtypes = SIGNATURES[name]
        self.library.cutensorGetErrorString.restype = c_char_p
        self.library.cutensorGetVersion.restype = c_size_t
        self.handle = c_void_p()
        self.call("Create", ctypes.byref(self.handle))

    def version(self) -> str:
        number = self.library.cutensorGetVersion()
        return f"{number // 10000}.{number // 100 % 100}.{number % 100}"

    def call(self, name: str, *arguments: object) -> None:
        if status := self.functions[name](*arguments):
            raise RuntimeError(f"cutensor{name} gave {self.library.cutensorGetErrorString(status).decode()}")

    def create(self, owner: ExitStack, name: str, *arguments: object) -> c_void_p:
        """Calls cutensorCreate`name`. The object lives until its owner closes."""
        made = c_void_p()
        self.call(f"Create{name}", self.handle, ctypes.byref(made), *arguments)
        destroy = f"Destroy{name}" if f"Destroy{name}" in SIGNATURES else "DestroyOperationDescriptor"
        owner.callback(self.call, destroy, made)
        return made

    def compute_descriptor(self, name: str) -> c_void_p:
        return c_void_p.in_dll(self.library, f"CUTENSOR_COMPUTE_DESC_{name}")
