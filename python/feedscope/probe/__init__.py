"""The probe: it waits for the job to import a framework, and then hooks how that is fed
and samples where the time goes.

Every Python process of a job runs this file, so it imports nothing that start-up has not.
"""

import sys

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Sequence
    from importlib.machinery import ModuleSpec
    from types import ModuleType
    from typing import Any

# A framework's module, and the probe's module and function that hook it once it has run.
HOOKS = {
    "torch.utils.data.dataloader": ("pytorch", "hook"),
    "tensorflow.python.data.ops.dataset_ops": ("tf_stages", "hook_methods"),
    "tensorflow.python.data.ops.readers": ("tf_stages", "hook_readers"),
    "tensorflow.python.data.ops.iterator_ops": ("tf_data", "hook"),
    "tensorflow.python.distribute.input_lib": ("tf_data", "hook_distributed"),
    "keras.src.backend.tensorflow.trainer": ("keras_fit", "hook"),
    "keras.src.backend.torch.trainer": ("keras_fit", "hook"),
    "keras.src.backend.jax.trainer": ("keras_fit", "hook"),
    "keras.src.engine.training": ("keras_fit", "hook"),
    "tf_keras.src.engine.training": ("keras_fit", "hook"),
    "numpy": ("sampler", "start"),
    "torch": ("sampler", "start"),
    "google.protobuf": ("sampler", "start"),
    "PIL.Image": ("layers", "hook_pillow"),
    "tensorflow.python.framework.func_graph": ("tf_tracing", "hook_functions"),
    "tensorflow.python.ops.while_v2": ("tf_tracing", "hook_loops"),
    "tensorflow.python.ops.image_ops_impl": ("layers", "hook_tensorflow_images"),
    "keras.src.backend.common.global_state": ("layers", "hook_keras_state"),
    "keras.src.layers.layer": ("layers", "hook_keras"),
    "keras.src.engine.base_layer": ("layers", "hook_keras"),
    "tf_keras.src.engine.base_layer": ("layers", "hook_keras"),
}


def apply_hook(module: "ModuleType") -> None:
    try:
        from . import hooks
    except Exception as error:  # As in a Python built without ctypes, which leaves no other way.
        if sys.stderr:
            print(f"feedscope: the probe stepped aside: {error}", file=sys.stderr)
        HOOKS.clear()
        return
    hooks.apply(module, *HOOKS[module.__name__])


class HookingLoader:
    """Stands in for a module's loader until the module runs."""

    def __init__(self, spec: "ModuleSpec") -> None:
        self._spec = spec
        self._loader: Any = spec.loader

    def __getattr__(self, name: str) -> "Any":
        return getattr(self._loader, name)

    def exec_module(self, module: "ModuleType") -> None:
        module.__loader__ = self._spec.loader = self._loader
        self._loader.exec_module(module)
        if module.__name__ in HOOKS:
            apply_hook(module)


class FrameworkFinder:
    """First among the finders. It finds nothing that the others would not."""

    def __init__(self) -> None:
        self._asking: set[str] = set()

    def find_spec(
        self, name: str, path: "Sequence[str] | None" = None, target: "ModuleType | None" = None
    ) -> "ModuleSpec | None":
        # Another tool's finder may ask all the others too.
        if name not in HOOKS or name in self._asking:
            return None
        self._asking.add(name)
        try:
            for finder in list(sys.meta_path):
                spec = (
                    finder.find_spec(name, path, target) if hasattr(finder, "find_spec") else None
                )
                if spec is not None:
                    if hasattr(spec.loader, "exec_module"):
                        spec.loader = HookingLoader(spec)  # type: ignore[assignment]
                    return spec
            return None
        finally:
            self._asking.discard(name)


class MarksFinder:
    """Last among the finders. It gives `feedscope.marks` to a job that has not installed it."""

    def __init__(self, directory: str) -> None:
        self._files = {
            "feedscope": f"{directory}/__init__.py",
            "feedscope.marks": f"{directory}/marks.py",
        }

    def find_spec(
        self, name: str, path: "Sequence[str] | None" = None, target: "ModuleType | None" = None
    ) -> "ModuleSpec | None":
        if name not in self._files:
            return None
        from importlib.util import spec_from_file_location

        return spec_from_file_location(name, self._files[name])


def start(package_directory: str) -> None:
    sys.meta_path.insert(0, FrameworkFinder())
    sys.meta_path.append(MarksFinder(package_directory))
    # A .pth file may have imported a framework already.
    for name in list(HOOKS):
        if name in sys.modules and name in HOOKS:
            apply_hook(sys.modules[name])
