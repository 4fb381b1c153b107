"""Where the cells of a feature map lie in the image. Both axes behave alike, so one is described."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Window:
    """A sliding window, with the padding before and after the axis."""

    size: int
    stride: int = 1
    before: int = 0
    after: int = 0


@dataclass(frozen=True)
class Geometry:
    """The windows between the image and a feature map, in order."""

    windows: tuple[Window, ...] = ()

    def then(self, window: Window) -> Geometry:
        """This geometry with one more layer."""
        return Geometry((*self.windows, window))

    @property
    def stride(self) -> int:
        """The pixels from one output cell to the next."""
        stride = 1
        for window in self.windows:
            stride *= window.stride
        return stride

    @property
    def offset(self) -> float:
        """The pixel index of the centre of cell 0's receptive field."""
        centre = 0.0
        for window in reversed(self.windows):
            centre = centre * window.stride - window.before + (window.size - 1) / 2
        return centre

    def output_size(self, pixels: int) -> int:
        """The number of cells; 0 if the image is too small for the network."""
        cells = pixels
        for window in self.windows:
            if cells > 0:
                cells = (cells + window.before + window.after - window.size) // window.stride + 1
        return max(cells, 0)
