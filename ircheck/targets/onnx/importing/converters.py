"""Every ONNX operator that has a converter. The others are imported through the bodies that define them."""

from ircheck.targets.onnx.importing.control import CONTROL
from ircheck.targets.onnx.importing.elementwise import ELEMENTWISE
from ircheck.targets.onnx.importing.images import IMAGES
from ircheck.targets.onnx.importing.indexing import INDEXING
from ircheck.targets.onnx.importing.microsoft import MICROSOFT
from ircheck.targets.onnx.importing.networks import NETWORKS
from ircheck.targets.onnx.importing.quantization import QUANTIZATION
from ircheck.targets.onnx.importing.recurrent import RECURRENT
from ircheck.targets.onnx.importing.reductions import REDUCTIONS
from ircheck.targets.onnx.importing.shaping import SHAPING
from ircheck.targets.onnx.importing.site import Converter

CONVERTERS: dict[str, Converter] = {
    **CONTROL,
    **ELEMENTWISE,
    **IMAGES,
    **INDEXING,
    **MICROSOFT,
    **NETWORKS,
    **QUANTIZATION,
    **RECURRENT,
    **REDUCTIONS,
    **SHAPING,
}
