"""Installed as sitecustomize under Wine 8, to make up for two of its differences from Windows.

It lacks the WinRT class that Qt asks for the accent colour. And its clock is finer: Dask's scheduler waits
for several equal readings.
"""

import importlib.util
import sys
import time


class _AfterQtGui:
    """Qt is not imported here: most commands must do without it."""

    def find_spec(self, name, path, target=None):
        if name != "PySide6.QtGui":
            return None
        sys.meta_path.remove(self)
        spec = importlib.util.find_spec(name)
        load = spec.loader.exec_module

        def exec_module(module):
            load(module)
            module.QGuiApplication.setDesktopSettingsAware(False)

        spec.loader.exec_module = exec_module
        return spec


sys.meta_path.insert(0, _AfterQtGui())
time.time = lambda: time.time_ns() // 10**6 / 1000
