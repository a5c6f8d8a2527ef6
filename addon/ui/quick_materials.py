"""One click to make the selection glass, water, mist or rain."""

from typing import Any

import bpy
from bpy.props import EnumProperty

LOOKS: dict[str, dict[str, Any]] = {
    "GLASS": {"kind": "GLASS", "preset": "N_BK7"},
    "WATER": {"kind": "GLASS", "ior": 1.333, "is_liquid": True},
    "MIST": {"kind": "MIST"},
    "RAIN": {"kind": "RAIN"},
}
HAZE = 0.4  # the optical depth across a new mist or rain


def _targets(context: bpy.types.Context) -> list[bpy.types.Object]:
    return [
        item
        for item in context.selected_editable_objects
        if hasattr(item.data, "materials") and not item.data.library
    ]


class CARDIOID_OT_make(bpy.types.Operator):
    """Give the selected objects one new material, in place of all theirs"""

    bl_idname = "cardioid.make"
    bl_label = "Make Material"
    bl_options = {"REGISTER", "UNDO"}
    look: EnumProperty(
        name="Look", items=[(name, name.title(), "", number) for number, name in enumerate(LOOKS)]
    )

    @classmethod
    def poll(cls, context: bpy.types.Context) -> bool:
        return bool(_targets(context))

    def execute(self, context: bpy.types.Context) -> set[str]:
        material, targets = bpy.data.materials.new(self.look.title()), _targets(context)
        for name, value in LOOKS[self.look].items():
            setattr(material.cardioid, name, value)
        material.cardioid.density = HAZE / max(max(max(item.dimensions) for item in targets), 1e-4)
        material.diffuse_color = 0.7, 0.85, 1, 0.3
        for item in targets:
            if not item.material_slots:
                item.data.materials.append(None)
            for slot in item.material_slots:
                slot.link = "OBJECT" if item.data.users > 1 else slot.link  # others may share its mesh
                slot.material = material
        return {"FINISHED"}
