from .fit_file import read_saved as read_saved
from .fit_file import save as save
