"""A dataset file as VaniDL gives it: live objects of h5py and TensorFlow, which C cannot make."""

from __future__ import annotations

from typing import Any


def _outline(item: Any, name: str, above: tuple[Any, ...]) -> dict[str, Any] | None:
    import h5py

    if isinstance(item, h5py.Dataset):
        return {
            "type": "dataset",
            "name": name,
            "size": item.size,
            "shape": item.shape,
            "obj": item,
        }
    if not isinstance(item, h5py.Group):  # A named type, or a link to nothing.
        return None
    keys = [] if item in above else list(item)  # A link may lead back up.
    members = [_outline(item.get(key), key, (*above, item)) for key in keys]
    return {"type": "group", "name": name, "keys": members}


def hdf5_outline(path: str, name: str) -> dict[str, Any] | None:
    """The file stays open while one of its datasets is held."""
    import h5py

    return _outline(h5py.File(path, "r"), name, ())


def parsed_records(path: str, features: Any) -> Any:
    if not features:
        raise ValueError("a TFRecord file's summary needs the features to parse it with")
    import tensorflow as tf

    return tf.data.TFRecordDataset(path).map(
        lambda record: tf.io.parse_single_example(record, features)
    )
