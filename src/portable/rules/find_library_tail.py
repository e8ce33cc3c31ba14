TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Callable, Optional

    Finder = Callable[[str], Optional[str]]


def _envpack_find_library(on_host: "Finder") -> "Finder":
    """Added by envpack: the archive's own libraries come before the host's."""
    import os

    folder = os.path.dirname(os.path.dirname(os.path.dirname(os.path.abspath(__file__))))

    def find_library(name: str) -> "str | None":
        own = sorted(file for file in os.listdir(folder) if file.startswith(f"lib{name}.so"))
        return os.path.join(folder, own[0]) if own else on_host(name)

    return find_library
