"""PNG, JPEG and TIFF. Their dots per inch describe a printer or a camera, so they give no scale."""

from floorplans.drawing import Drawing, Ruler, check_page, sheet_frame
from floorplans.plan import Plan, View
from floorplans.raster import open_picture


def read(name: str, data: bytes, view: View) -> Drawing:
    with open_picture(name, data) as image:
        count = getattr(image, "n_frames", 1) if image.format == "TIFF" else 1
    check_page(name, view.page, count)
    plan = Plan(name, data, view=view)
    pages = tuple(f"Page {number + 1}" for number in range(count))
    return Drawing(plan, sheet_frame(1, plan.raster.size_px[1]), Ruler.PIXELS, pages=pages)
