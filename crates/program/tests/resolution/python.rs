use crate::assert_uses;

#[test]
fn a_function_is_followed_through_packages_and_aliases() {
    assert_uses(
        "charge",
        "
        --- src/shop/__init__.py
        from .billing.cards import charge as bill
        --- src/shop/billing/__init__.py
        from .cards import *
        --- src/shop/billing/cards.py
        def charge(): ... # DEF
        --- src/shop/power.py
        def charge(): ...
        --- src/shop/views.py
        import shop.billing.cards
        from . import power, bill
        from .billing import cards as c, charge
        shop.billing.cards.charge() # USE
        c.charge() # USE
        charge() # USE
        bill() # USE
        power.charge()
        def local(charge): charge()
        --- tests/test_cards.py
        from shop import billing
        import stripe
        billing.charge() # USE
        stripe.charge()",
    );
}

#[test]
fn a_receiver_is_typed_by_annotations_and_assignments() {
    assert_uses(
        "close",
        "
        --- store.py
        from typing import Generic, Optional, TypeVar
        T = TypeVar('T')
        class Session:
            def close(self): ... # DEF
            def __enter__(self: T) -> T: ...
        class Door:
            def close(self): ...
        class Pool(Generic[T]):
            def take(self) -> T: ...
        class Child(Session):
            def close(self):
                super().close() # USE
        class Service:
            def __init__(self, given: Optional['Session'], pool: Pool[Session], doors: list[Door]):
                self.kept, self.pool = given, pool
                self.made = Session()
                for door in doors: door.close()
            @property
            def current(self): return self.made
            def stop(self, other, all: dict[str, Session]):
                self.kept.close() # USE
                self.current.close() # USE
                self.pool.take().close() # USE
                [session.close() for _, session in all.items()] # USE
                with Session() as entered:
                    entered.close() # USE
                other.close() # MAYBE",
    );
}

#[test]
fn a_constructor_is_used_by_calling_its_class_or_a_subclass() {
    assert_uses(
        "__init__",
        "
        --- shapes.py
        class Shape:
            def __init__(self): ... # DEF
        class Square(Shape): ...
        class Circle(Shape):
            def __init__(self):
                super().__init__() # USE
                super(Shape, self).__init__() # MAYBE
        Shape() # USE
        Square() # USE
        Circle()",
    );
}

#[test]
fn frameworks_hand_back_the_projects_own_types() {
    assert_uses(
        "greet",
        "
        --- models.py
        from django.db import models
        from fastapi import Depends
        from flask_login import current_user
        class User(models.Model):
            def greet(self): ... # DEF
        def current() -> User: ...
        def view(user=Depends(current)):
            user.greet() # USE
            User.objects.filter(active=True).first().greet() # USE
            current_user.greet() # MAYBE",
    );
}

#[test]
fn a_method_does_not_see_its_classs_names() {
    assert_uses(
        "size",
        "
        --- box.py
        def size(): ... # DEF
        class Box:
            def size(self):
                return size() # USE
            length = property(size)",
    );
}

#[test]
fn a_loop_brings_back_what_it_assigns_later() {
    assert_uses(
        "visit",
        "
        --- a.py
        class Root:
            def visit(self): ...
        class Leaf:
            def visit(self): ... # DEF
        def walk():
            node = Root()
            node.visit()
            while True:
                node.visit() # USE
                node = Leaf()",
    );
}

#[test]
fn a_querys_keyword_is_a_use_of_the_models_field() {
    assert_uses(
        "email",
        "
        --- models.py
        from django.db import models
        class Active(models.Manager): ...
        class User(models.Model):
            email = models.EmailField() # DEF
            active = Active()
        User.objects.filter(email='') # USE
        User.active.get(id=1).email # USE
        User(email='') # USE
        print(email='')",
    );
}
