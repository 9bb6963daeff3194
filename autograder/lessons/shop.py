"""The kitchen shop whose support agent runs through the course."""

from autograder.messages import Json

ITEMS = ["brass kettle", "bread knife", "stock pot", "pepper mill", "tea towel", "crêpe pan"]
TOWNS = ["Leeds", "Bristol", "Dundee", "Galway", "Swansea", "Norwich", "Carlisle"]

ORDERS: dict[int, Json] = {
    8213: {"item": "brass kettle", "total": 84.0, "parcel": "PX-5521"},
    8214: {"item": "bread knife", "total": 32.5, "parcel": "PX-7730"},
    8215: {"item": "stock pot", "total": 59.0, "parcel": "PX-1048"},
}
PARCELS = {
    "PX-5521": "at the Leeds depot, due on Thursday",
    "PX-7730": "with the customer since Monday",
    "PX-1048": "on the van, due today",
}


def tool(name: str, description: str, /, **types: str) -> Json:
    """A definition whose arguments are all required: `tool("get_order", "...", id="integer")`."""
    properties = {argument: {"type": kind} for argument, kind in types.items()}
    schema = {"type": "object", "properties": properties, "required": list(types)}
    return {"name": name, "description": description, "input_schema": schema}


def get_order(id: int) -> str:
    order = ORDERS[id]
    return f"Order {id}: {order['item']}, total {order['total']:.2f}, parcel {order['parcel']}"


def track_parcel(code: str) -> str:
    return PARCELS[code]


GET_ORDER = tool("get_order", "Look up an order by its number.", id="integer")
TRACK_PARCEL = tool("track_parcel", "Say where a parcel is, given its code.", code="string")
TOOLS = [GET_ORDER, TRACK_PARCEL]
FUNCTIONS = {"get_order": get_order, "track_parcel": track_parcel}
