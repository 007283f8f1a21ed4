"""A raster laid on the site: the plan, or a heatmap."""

import math

import numpy as np
from numpy.typing import NDArray
from PySide6.QtCore import QRectF, Qt
from PySide6.QtGui import QImage, QPainter, QTransform
from PySide6.QtWidgets import QGraphicsItem, QStyleOptionGraphicsItem, QWidget

from floorplans.frame import Frame


class Picture(QGraphicsItem):
    """Pictures multiply, like inks, so a plan's lines show through a heatmap at full strength."""

    def __init__(self) -> None:
        super().__init__()
        self._pixels = np.zeros((0, 0, 4), np.uint8)
        self._halvings: list[QImage] = []
        self.hide()

    def show_pixels(self, pixels: NDArray[np.uint8], frame: Frame) -> None:
        """Takes (rows, columns, 4) RGBA."""
        self.prepareGeometryChange()
        self._pixels = np.ascontiguousarray(pixels)  # kept, because the QImage only borrows it
        rows, columns, _ = pixels.shape
        self._halvings = [QImage(self._pixels.data, columns, rows, QImage.Format.Format_RGBA8888)]
        origin, along_row, down_column = frame.to_metres([(0, 0), (1, 0), (0, 1)])
        self.setTransform(QTransform(*(along_row - origin), *(down_column - origin), *origin))
        self.show()

    def boundingRect(self) -> QRectF:
        return QRectF(0, 0, self._pixels.shape[1], self._pixels.shape[0])

    def paint(self, painter: QPainter, option: QStyleOptionGraphicsItem, widget: QWidget | None = None) -> None:
        scale = option.levelOfDetailFromTransform(painter.worldTransform()) * painter.device().devicePixelRatioF()
        painter.setRenderHint(QPainter.RenderHint.SmoothPixmapTransform)
        painter.setCompositionMode(QPainter.CompositionMode.CompositionMode_Multiply)
        painter.drawImage(self.boundingRect(), self._halved(max(0, math.floor(-math.log2(scale)))))

    def _halved(self, times: int) -> QImage:
        """Qt's painter samples only four pixels, so thin lines vanish from a picture drawn at under half its size."""
        while len(self._halvings) <= times:
            last = self._halvings[-1]
            smooth = Qt.TransformationMode.SmoothTransformation
            self._halvings.append(last.scaledToWidth(max(1, last.width() // 2), smooth))
        return self._halvings[times]
