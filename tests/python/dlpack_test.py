"""What DLPack and the array API standard allow, beyond what the usual arrays do."""

import ctypes
import sys
import types

import numpy as np
import pytest

import ricci


class Managed:
    """Host memory that claims to be CUDA's managed memory."""

    DEVICE = (13, 0)

    def __init__(self, array):
        self.array = array

    def __dlpack__(self, **keywords):
        capsule = self.array.__dlpack__(max_version=(1, 0))
        signature = ctypes.PYFUNCTYPE(ctypes.c_void_p, ctypes.py_object, ctypes.c_char_p)
        address = signature(("PyCapsule_GetPointer", ctypes.pythonapi))(capsule, b"dltensor_versioned")
        # The device follows the version, the context, the deleter, the flags and the data, of 8 bytes each.
        ctypes.c_int32.from_address(address + 40).value = self.DEVICE[0]
        return capsule


def test_numpys_view_of_managed_memory_is_the_cpus(einsum):
    x = np.from_dlpack(Managed(np.full((2, 2), 3.0)))
    assert x.__dlpack_device__() == Managed.DEVICE
    assert einsum("ij,jk", x, np.eye(2)).tolist() == [[3, 3], [3, 3]]
    assert einsum("ij,jk", x, x, out=x).tolist() == [[18, 18], [18, 18]]


class Portable:
    """The least of the array API standard, around an array of NumPy's."""

    def __init__(self, array, device="first"):
        self.array, self.dtype, self.device = array, array.dtype, device
        self.__dlpack__, self.__dlpack_device__ = array.__dlpack__, array.__dlpack_device__

    def __array_namespace__(self):
        return PORTABLE

    def to_device(self, device):
        return Portable(self.array, device)


PORTABLE = types.ModuleType("portable")
PORTABLE.from_dlpack = lambda source: Portable(np.from_dlpack(source))


def test_a_read_only_array_of_the_standard_is_read(einsum):
    assert einsum("i->", Portable(np.broadcast_to(2.0, 3))).array == 6


def test_a_library_from_before_max_version_is_read():
    x = Portable(np.ones(3))
    x.__dlpack__ = lambda stream: x.array.__dlpack__(stream=stream)
    assert ricci.einsum("i->", x).array == 3


def test_a_result_stays_on_a_second_cpu(einsum, run):
    x = Portable(np.ones(3), "second")
    assert einsum("i,i", x, x).device == run("y[i] = 2 * x[i]", x=x).device == "second"


def test_a_stride_of_cupy_between_elements_is_refused(monkeypatch):
    monkeypatch.setitem(sys.modules, "cupy", types.ModuleType("cupy"))
    monkeypatch.setitem(sys.modules, "ricci._cupy", None)  # So that the import below is undone.
    del sys.modules["ricci._cupy"]
    from ricci._cupy import LIBRARY

    with pytest.raises(ricci.ArgumentError, match="stride of 12 bytes"):
        LIBRARY.export(np.zeros(3, "f4,c8")["f1"])


@pytest.mark.parametrize("dtype", [bool, np.int8, np.longlong, np.float16, np.float64, np.complex64, ">f4"])
def test_a_plain_array_of_numpy_is_read_as_its_capsule_is(dtype):
    whole = np.arange(120).astype(dtype).reshape(4, 5, 6)
    views = [
        whole,
        whole.T,
        whole[::-1, 1:2, ::2],
        whole[:0],
        whole[1, 1, 1, ...],
        np.broadcast_to(whole, (2, 4, 5, 6)),
    ]
    for view in views:
        plain, through_capsule = (ricci.compile("...->...", array) for array in (view, view.view(np.recarray)))
        assert plain.inputs == through_capsule.inputs
        assert np.array_equal(plain(view), view)
