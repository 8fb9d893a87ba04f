import numpy as np

import ricci

matrix = np.array([[1.0, 2], [3, 4]])
square = ricci.einsum("ij,jk->ik", matrix, matrix)
print(f"Ricci {ricci.__version__} gives\n{square}")
assert square.tolist() == [[7, 10], [15, 22]]
assert ricci.compile("ij,jk->ik", matrix, matrix, options=ricci.Options(target="sm_90a")).kernels
