"""The kinds of file that hold a plan. It imports nothing, so that the command line starts quickly."""

PICTURE_SUFFIXES = (".png", ".jpg", ".jpeg", ".jfif", ".tif", ".tiff", ".webp", ".avif", ".bmp", ".gif")
GEOJSON_SUFFIXES = (".geojson", ".json")
IMDF_SUFFIXES = (".zip", ".imdf")
ROS_SUFFIXES = (".yaml", ".yml")
PLAN_SUFFIXES = (".pdf", *PICTURE_SUFFIXES, ".svg", ".dxf", *GEOJSON_SUFFIXES, *IMDF_SUFFIXES, ".esx", *ROS_SUFFIXES)

METRES_PER_UNIT = {"mm": 0.001, "cm": 0.01, "m": 1.0, "in": 0.0254, "ft": 0.3048}
UNIT_NAMES = {"mm": "millimetres", "cm": "centimetres", "m": "metres", "in": "inches", "ft": "feet"}
