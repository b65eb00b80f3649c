"""The service that one would write instead: FastAPI and OpenCV, tuned as their manuals advise."""

import json
from typing import Annotated

import cv2
import numpy as np
from fastapi import FastAPI, File, Form, Response

cv2.setNumThreads(1)  # There is a process for each core.
app = FastAPI()


@app.post("/v1/ops/hough")
async def hough(
    image: Annotated[bytes, File()],
    threshold: Annotated[int, Form()],
    edges: Annotated[str, Form()],
) -> Response:
    grey = cv2.imdecode(np.frombuffer(image, np.uint8), cv2.IMREAD_GRAYSCALE)
    assert grey is not None
    if edges == "canny":
        grey = cv2.Canny(
            cv2.GaussianBlur(grey, (5, 5), 0, borderType=cv2.BORDER_REPLICATE), 50, 150
        )
    lines = cv2.HoughLines(grey, 1, np.pi / 180, threshold)
    rows = [] if lines is None else lines.reshape(-1, 2).tolist()
    return Response(json.dumps({"lines": rows}), media_type="application/json")
