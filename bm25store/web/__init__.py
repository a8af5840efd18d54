"""The search page: `server` guards and routes, `api` answers, and `static/` is the page."""
