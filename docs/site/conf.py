"""Sphinx's settings. tools/site runs it on the pages that pages.py has gathered."""

from pathlib import Path

import millstream

project = "Millstream"
release = millstream.__version__
html_title = f"Millstream {release}"
root_doc = "README"
extensions = ["myst_parser", "breathe", "sphinx.ext.autodoc", "sphinx.ext.napoleon"]

html_theme = "furo"
html_static_path = ["static"]
html_css_files = ["manual.css"]
html_copy_source = False
html_show_copyright = False
smartquotes = False  # It would turn the two hyphens of a flag into a dash.
myst_heading_anchors = 3
myst_enable_extensions = ["deflist"]
toc_object_entries_show_parents = "hide"

default_role = "code"
autodoc_default_options = {
    "members": True,
    "inherited-members": "BaseException, tuple, str, ndarray",
}
autodoc_member_order = "bysource"
autodoc_preserve_defaults = True
python_maximum_signature_line_length = 90

parsed = Path(__file__).parents[2] / "build/site-source/.doxygen"
breathe_projects = {library.name: library for library in parsed.iterdir()}
breathe_default_members = ("members", "undoc-members")
breathe_show_include = False
# Every header opens the same namespace.
suppress_warnings = ["duplicate_declaration.cpp"]
