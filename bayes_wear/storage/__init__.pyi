from .fit_file import read_parts as read_parts
from .fit_file import save as save
