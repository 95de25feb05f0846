"""The tuned numbers of post-processing. A map pixel is two pixels of a network's input."""

from dataclasses import dataclass


@dataclass(frozen=True)
class PostprocessParams:
    # Candidates
    core_levels: tuple[float, ...] = (0.4, 0.7, 0.88)  # thresholds on the core map; a high one parts along faint lines
    min_region_area: float = 0.003  # share of a page, or of one screenful of a long one
    quad_fill: float = 0.95  # a region that fills this share of a quadrilateral is one
    min_thickness: float = 3.5  # map pixels: a candidate's area over its length
    duplicate_before_fit: float = 3.0  # map pixels: quadrilaterals whose corners are all this near are one
    duplicate_after_fit: float = 1.2  # map pixels
    sure_level: float = 0.85  # mean level of a side map along a side, above which no other outline is sought
    merge_gap: float = 5  # map pixels between the corners of two neighbours that may be one frame
    min_arc_level: float = 0.3  # mean level of the side maps along an ellipse that is a candidate
    # Selection
    same_side_distance: float = 3  # map pixels
    min_overlap: float = 0.03  # share of the smaller of two candidates, from which they are scored as a pair
    same_frame_iou: float = 0.8  # two candidates this alike are one frame, and only one of them is selected
    frame_penalty: float = 2  # off each score: a doubtful line is a border less often than on generated pages
    # A second look
    second_look_below: float = 0.6  # a page's confidence
    second_look_area: float = 1.6  # times the area of the first
    # Fitting sides to the side maps
    fit_reach: float = 0.08  # how far a side may move, as a share of the frame's extent
    min_side_level: float = 0.08  # mean level of the side map along a line, below which a side stays
    fit_distance_penalty: float = 0.35  # log of the discount on a line at the end of that reach
    tilt_penalty: float = 1.5  # log of the discount for each unit of slope that a line adds
    # Snapping sides to the page's edges
    min_edge_contrast: float = 12  # levels of 255
    inner_edge_weight: float = 0.25  # of an edge that is darker outside, as the inner edge of an ink border is
    snap_distance_penalty: float = 0.7  # log of the discount on a line one map pixel away
    page_edge_distance: float = 0.6  # map pixels: a side this near the image's edge goes there
    corner_slack: float = 2.5  # map pixels: a corner this far off the page is pulled in, not cut off


PARAMS = PostprocessParams()
