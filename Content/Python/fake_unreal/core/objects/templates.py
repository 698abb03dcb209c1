"""A Blueprint's component templates, and the components that its actors get from them."""

from __future__ import annotations

from typing import Any

from fake_unreal.core.base import hidden
from fake_unreal.core.objects.obj import Klass, Obj
from fake_unreal.core.objects.runtime import Runtime, bind
from fake_unreal.values import copy_of

# What the name of a template ends with. The component's own name comes before it.
SUFFIX = "_GEN_VARIABLE"


def is_template(component: Obj) -> bool:
    """Return whether a component belongs to a Blueprint's class, and not to an actor."""
    return isinstance(component.outer, Klass)


def inherit_from_template(component: Obj) -> None:
    """Give a component the values of the template of its name, if its actor's class has one."""
    if component.outer is None or is_template(component):
        return
    for klass in component.outer.klass.lineage():
        if template := klass.children.get(f"{component.name}{SUFFIX}".lower()):
            component.archetype = template
            for name in component.props.keys() & template.props.keys():
                component.props[name] = copy_of(template.props[name])
            return


def construct_components(runtime: Runtime, actor: Obj) -> None:
    """Give a new actor a component for each template of its class."""
    for klass in actor.klass.lineage():
        for template in klass.children.values():
            component = runtime.new(template.klass, actor, template.name.removesuffix(SUFFIX))
            inherit_from_template(component)
            _run_construction_script(component)


def _run_construction_script(component: Obj) -> None:
    if component.archetype and hidden.SCRIPTED_MESH in component.archetype.props:
        component.props["staticmesh"] = component.archetype.props[hidden.SCRIPTED_MESH]


def pass_on_to_instances(runtime: Runtime, template: Obj, name: str, value: Any) -> None:
    """Give a template's new value to the loaded components that have its old one. None is marked as unsaved."""
    for obj in runtime.objects.all:
        if obj.archetype is template and obj.props[name] == template.props[name]:
            obj.props[name] = copy_of(value)


def rerun_construction_script(runtime: Runtime, actor: Obj) -> None:
    """Replace the components that an actor has from its Blueprint. They keep their values (ActorConstruction.cpp).

    Python's wrappers stay with the old components, which are garbage: an edit through one is lost, and raises nothing.
    Here it is the garbage that is new, so that all else which knows a component can go on knowing it.
    """
    for component in [child for child in actor.children.values() if child.archetype]:
        name = runtime.objects.unique_name(actor, f"TRASH_{component.klass.name}")
        trash = runtime.new(component.klass, actor, name)
        trash.props = copy_of(component.props)
        runtime.objects.destroy(trash)
        if component.wrapper and (wrapper := component.wrapper()):
            bind(wrapper, trash)
            component.wrapper = None
        _run_construction_script(component)
