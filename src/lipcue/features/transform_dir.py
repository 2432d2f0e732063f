"""Transform directories: a fitted transform, and the features that it was fitted to."""

from pathlib import Path

from lipcue.core import storage
from lipcue.core.errors import LipcueError, fault
from lipcue.core.files import StrPath, require_inside
from lipcue.data.dataset import Dataset
from lipcue.data.streams import Layout
from lipcue.data.validate import DataLike, as_dataset
from lipcue.features.chain import Chain, Transform
from lipcue.jobs.workers import Job, Workers

_FILE = "transform.safetensors"


def fit_transform(
    data: DataLike, transform: Transform, *, workers: Workers | None = None
) -> Transform:
    storage.require_storable(transform)
    workers = workers or Workers()
    return workers.one_job("fit", _fit_job, data=as_dataset(data), transform=transform)


def _fit_job(job: Job, data: Dataset, transform: Transform) -> Transform:
    return transform.fitted(data)


def write_transform(directory: Path, transform: Transform, fitted_to: Dataset) -> None:
    storage.save(directory / _FILE, (transform, fitted_to.layout, Chain.of(fitted_to)))


def read_transform(directory: StrPath, to_apply_to: Dataset) -> Transform:
    """It is refused unless these features were made like those that it was fitted to."""
    directory = Path(directory)
    if not (directory / _FILE).is_file():
        remedy = "name the output of a step such as steps/train_pca.sh"
        raise LipcueError(fault(directory, None, "not a transform directory", remedy))
    require_inside(directory, _FILE)
    match storage.load(directory / _FILE):
        case (Transform() as transform, Layout() as layout, Chain() as chain):
            chain.require_same(to_apply_to, layout, "transform")
            return transform
    raise LipcueError(fault(directory / _FILE, None, "not a stored transform", "fit it again"))
