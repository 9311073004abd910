"""Replace one file or several, all at once or not at all."""

import errno
import os
import secrets
import shutil
import stat
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path


@contextmanager
def replacing(path: str | os.PathLike) -> Iterator[Path]:
    """Yield a draft's path, which takes the place of ``path`` if the block ends without error."""
    with replacing_together([path]) as (draft,):
        yield draft


@contextmanager
def replacing_together(paths: Sequence[str | os.PathLike]) -> Iterator[list[Path]]:
    """Yield a draft for each path. Either every draft takes its path's place, or none does."""
    targets = [_target(path) for path in paths]
    # A rename is atomic only within a file system, so each draft lies beside its target.
    drafts = [
        target.parent / f".bayes-wear-draft-{secrets.token_hex(8)}" / target.name
        for target in targets
    ]
    pairs = list(zip(drafts, targets, strict=True))
    try:
        for draft, target in pairs:
            # Not tempfile's folder: on Windows its files stay private wherever they are moved.
            draft.parent.mkdir()
            draft.touch()
            if target.exists():
                draft.chmod(stat.S_IMODE(target.stat().st_mode) | stat.S_IRUSR | stat.S_IWUSR)
        yield drafts
        for draft, target in pairs:
            with draft.open("r+b") as written:
                os.fsync(written.fileno())
            if target.exists():
                shutil.copymode(target, draft)
        if len(pairs) == 1:
            drafts[0].replace(targets[0])
        else:
            _swap(pairs)
    except OSError as error:
        # A failed write names no file, and a draft's name means nothing to the user.
        names = {str(place): target for draft, target in pairs for place in (draft, draft.parent)}
        names[str(None)] = targets[0] if len(targets) == 1 else targets[0].parent
        if error.errno is None or str(error.filename) not in names:
            raise
        raise OSError(error.errno, error.strerror, str(names[str(error.filename)])) from error
    finally:
        for draft in drafts:
            shutil.rmtree(draft.parent, ignore_errors=True)


def _target(path: str | os.PathLike) -> Path:
    target = Path(path).expanduser().resolve()
    if target.is_dir():
        raise IsADirectoryError(errno.EISDIR, "This is a folder, not a file", str(path))
    if not target.parent.is_dir():
        raise FileNotFoundError(errno.ENOENT, "There is no such folder", str(target.parent))
    return target


def _swap(pairs: list[tuple[Path, Path]]) -> None:
    """Move every old file out before any new one in, so that not even a kill mixes the two."""
    # Outside the drafts' folders, which are removed whatever happens.
    aside = {
        target: target.with_name(f"{draft.parent.name}-old-{target.name}")
        for draft, target in pairs
        if target.exists()
    }
    moves = [*aside.items(), *pairs]
    try:
        for source, destination in moves:
            source.replace(destination)
    except BaseException:
        for source, destination in reversed(moves):
            if not source.exists():
                destination.replace(source)
        raise
    for old in aside.values():
        with suppress(OSError):  # the new files are in place, so this is no failure
            old.unlink()
