"""Sphinx's settings for the site."""

from autograder import __version__

project = html_title = "loopcourse"
release = __version__
extensions = ["myst_parser"]
myst_enable_extensions = ["colon_fence"]
myst_heading_anchors = 4
smartquotes = False
highlight_language = "text"
suppress_warnings = ["misc.highlighting_failure", "myst.header"]

html_theme = "furo"
html_static_path = ["_static"]
html_css_files = ["course.css", "site.css"]
html_js_files = [("diagrams.js", {"type": "module"})]
html_favicon = "_static/icon.svg"
html_copy_source = html_show_copyright = html_use_index = False
html_theme_options = {
    "top_of_page_buttons": [],
    "light_css_variables": {
        "color-brand-primary": "#1d4ed8",
        "color-brand-visited": "#1d4ed8",
        "color-foreground-primary": "#1a2130",
        "color-inline-code-background": "color-mix(in srgb, currentColor 7%, transparent)",
        "code-font-size": "0.82rem",
    },
    "dark_css_variables": {
        "color-brand-primary": "#7fb0ff",
        "color-brand-visited": "#7fb0ff",
        "color-foreground-primary": "#dde1e7",
    },
}
pygments_style, pygments_dark_style = "a11y-light", "a11y-dark"
