"""A plot of a STAN's state and weights in the complex plane."""

import numpy as np
import pyqtgraph as pg

from lipcore.common.i18n import _
from lipspike.gui.theme import SECONDARY_COLOR


class ComplexPlane(pg.PlotWidget):
    def __init__(self) -> None:
        super().__init__(enableMenu=False)
        plot = self.getPlotItem()
        plot.setAspectLocked()
        plot.setMouseEnabled(False, False)
        plot.hideButtons()
        plot.showGrid(True, True, 0.15)
        self._line_item = plot.plot(connect="pairs")
        self._weight_item = plot.plot(
            pen=None, symbol="o", symbolSize=13, symbolBrush=None, symbolPen=pg.mkPen(SECONDARY_COLOR, width=2)
        )
        self._state_item = plot.plot(pen=None, symbol="o", symbolSize=8, symbolPen=None)

    def show_vectors(self, state: np.ndarray, weights: np.ndarray) -> None:
        """Plot `state` and `weights`, complex arrays of shape (inputs,), joining corresponding elements by lines."""
        palette = self.palette()
        self.setBackground(palette.base().color())
        for axis_name, label in (("bottom", _("real")), ("left", _("imaginary"))):
            axis = self.getPlotItem().getAxis(axis_name)
            axis.enableAutoSIPrefix(False)
            axis.setLabel(label)
            axis.setPen(palette.placeholderText().color())
            axis.setTextPen(palette.text().color())
        line_endpoints = np.column_stack([state, weights]).ravel()
        self._line_item.setData(
            line_endpoints.real, line_endpoints.imag, pen=pg.mkPen(palette.placeholderText().color())
        )
        self._weight_item.setData(weights.real, weights.imag)
        self._state_item.setData(state.real, state.imag, symbolBrush=palette.highlight().color())
