"""A campaign as one self-contained HTML page, with no script. The template escapes all that it is given."""

from ircheck.campaign.report.page import render_page, save_page

__all__ = ["render_page", "save_page"]
