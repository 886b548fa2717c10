"""Reads a paged list to its end."""


def every_page(server, route, name, **query):
    """The items under `name` of all pages of GET /api/v1/ROUTE."""
    page = server.get(route, **query)
    items = page[name]
    while page["next"] is not None:
        page = server.get(route, **query, cursor=page["next"])
        items += page[name]
    return items
