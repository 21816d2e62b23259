"""A matplotlib backend that draws each shown figure and prints a line to say so."""

from matplotlib.backend_bases import FigureManagerBase
from matplotlib.backends.backend_agg import FigureCanvasAgg


class Manager(FigureManagerBase):
    def show(self):
        import matplotlib.pyplot as plt

        self.canvas.draw()
        print("<figure>")
        plt.close(self.canvas.figure)


class FigureCanvas(FigureCanvasAgg):
    manager_class = Manager
