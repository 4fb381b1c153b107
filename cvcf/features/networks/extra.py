"""torch, which only the `deep` extra installs."""

from importlib.util import find_spec


def is_installed(library: str) -> bool:
    """Whether a library could be imported; it is not loaded."""
    return find_spec(library) is not None


def require(library: str, purpose: str) -> None:
    """Raise an ImportError that says what needs `library`, and how to get it, unless it is installed."""
    if not is_installed(library):
        raise ImportError(
            f"{purpose} needs {library}. In cvcf's source folder, run: pip install '.[deep]'", name=library
        )
