SIGNATURE = "x: float32[n], a: float32 = 2 -> y: float32[n]"


def opencl(body, before=""):
    """The body is on line 3 after whatever goes before, and `i` is the thread's index."""
    heading = "__kernel void scale(__global const float* x, float a, __global float* y, int n)"
    return f"{before}{heading} {{\n  int i = get_global_id(0);\n  {body}\n}}\n"


SCALE = opencl("if (i < n) y[i] = a * x[i];")
