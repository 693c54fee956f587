from typing import NamedTuple

from hcluster_cli.runtime.jit import Kernel, with_methods


def test_a_kernel_in_use_takes_a_class_that_is_imported_later():
    kernel = Kernel(lambda shape: shape.corner_count())

    @with_methods
    class Early(NamedTuple):
        sides: int

        def corner_count(self):
            return self.sides

    assert kernel.compiled(Early(3)) == 3

    @with_methods
    class Late(NamedTuple):
        sides: int

        def corner_count(self):
            return 2 * self.sides

    assert kernel.compiled(Late(4)) == 8
