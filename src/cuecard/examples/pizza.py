"""A basket, filled by a loop."""

from collections import Counter
from typing import Literal

from pydantic import BaseModel

from cuecard import Action, Ask, Call, Done, Fact, Form, Graph, Route, job_key
from cuecard.kinds import Name

graph = Graph(
    "Corner Pizza",
    greeting="Corner Pizza!",
    answers={
        "How much does a pizza cost?": "A small is $9, a medium $12 and a large $15. Each topping is $1.",
        "What toppings do you have?": "Cheese, pepperoni, mushroom, olive, onion, ham and pineapple.",
        "Do you deliver?": "Orders are for collection only.",
        "How long will it take?": "It will be ready in about 20 minutes.",
        "When do you close?": "We're open from noon until 11 every night.",
    },
)

Size = Literal["small", "medium", "large"]
Topping = Literal["cheese", "pepperoni", "mushroom", "olive", "onion", "ham", "pineapple"]
PRICES = {"small": 9, "medium": 12, "large": 15}


class Item(BaseModel):
    size: Size
    toppings: list[Topping]

    def __str__(self) -> str:
        return f"{self.size} {' '.join(self.toppings) or 'plain'}"


class Basket(Form):
    basket: list[Item] = Fact()


class Pizza(Basket):
    size: Size = Ask("What size would you like?", synonyms={"large": ["big", "lg"], "medium": ["regular", "med"]})
    toppings: list[Topping] = Ask("Which toppings?", synonyms={"cheese": ["margherita", "plain"]})
    quantity: int = Ask("How many?", default=1, ge=1, le=20)


class More(Form):
    another: bool = Ask("Would you like another pizza?")


class Checkout(Basket):
    name: Name = Ask("What name is the order under?", keep=True)


ORDERS: dict[str, tuple[str, list[Item]]] = {}  # stands in for the kitchen's system


@graph.task(writes=True, idempotent=True)
async def place_order(name: str, basket: list[Item]) -> int:
    ORDERS.setdefault(job_key(), (name, basket))
    return list(ORDERS).index(job_key()) + 1


@graph.node(start=True, to=["more"])
def add(pizza: Pizza) -> Action:
    return Route(
        "more", update={"basket": pizza.basket + [Item(size=pizza.size, toppings=pizza.toppings)] * pizza.quantity}
    )


@graph.node(to=["add", "checkout"])
def more(answer: More) -> Action:
    return Route("add", again=["size", "toppings", "quantity", "another"]) if answer.another else Route("checkout")


@graph.node
def checkout(order: Checkout, call: Call) -> Action:
    total = sum(PRICES[item.size] + len(item.toppings) for item in order.basket)
    items = ", ".join(f"{count} {item}" for item, count in Counter(map(str, order.basket)).items())
    read_back = f"That's {items} for {order.name}, ${total} in all. Shall I place the order?"
    number = call.commit(place_order(order.name, order.basket), confirm=read_back)
    return Done(f"Thanks! Yours is order number {number}.")
