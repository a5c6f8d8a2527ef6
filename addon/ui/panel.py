"""What all of Cardioid's panels share."""

import bpy

ENGINE = "CARDIOID"


class Panel:
    bl_space_type = "PROPERTIES"
    bl_region_type = "WINDOW"
    layout: bpy.types.UILayout
    owner = "scene"  # the member of the context that the panel is about

    @classmethod
    def poll(cls, context: bpy.types.Context) -> bool:
        owner = getattr(context, cls.owner, None)
        return bool(context.engine == ENGINE and owner and cls.suits(owner))

    @classmethod
    def suits(cls, owner: bpy.types.ID) -> bool:
        return True

    def rows(self, data: bpy.types.bpy_struct, *names: str, is_active: bool = True) -> None:
        self.layout.use_property_split = True
        column = self.layout.column()
        column.active = is_active
        for name in names:
            column.prop(data, name)
