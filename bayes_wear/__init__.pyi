from .data.panel import Panel as Panel
