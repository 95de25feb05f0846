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
    # Selection. Scores are in map pixels of side that the side maps fully support.
    side_threshold: float = 0.5  # the side map's level at which a stretch of side scores 0
    core_weight: float = 0.12  # score of a map pixel of core
    overlap_penalty: float = 0.01  # for each map pixel that two frames share
    frame_penalty: float = 10.0  # for each frame
    shape_penalty: float = 0.06  # for each map pixel around a frame that is no quadrilateral
    nested_overlap: float = 0.15  # share of the smaller frame from which two may claim the same side
    same_side_distance: float = 3  # map pixels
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
