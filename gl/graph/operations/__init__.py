"""The nodes of the passes that the engine computes for a stage. language/operations.py reads them."""

from collections.abc import Mapping
from dataclasses import replace

from ...language.reads import only_copies
from ...language.stage import OWN_IMAGES, Operation, Stage
from ..calls import Call
from ..nodes import Blame, Input, Node
from ..step_reads import StepReads
from .convolution import Convolution
from .drift import Drift
from .fitting import Fit
from .labelling import Labelled
from .laplace import Filled
from .medians import RowMedians
from .planes import Operand
from .spectra import Inverse, Spectrum
from .weights import Weights


def node(
    operation: Operation,
    images: Mapping[str, Node],
    kernels: Mapping[str, Weights],
    reads: StepReads,
    blame: Blame,
) -> Node:
    """In a loop's body, `images` has stand-ins for the `kernels`."""
    given, binding = images[operation.image], reads.binding
    seen = reads.apart.get(operation.image, reads.seen)
    operand = Operand(given, reads.mapping(given, operation.image), seen, reads.given, blame)
    numbers = [binding.count(one, f"An argument of {operation.kind}()") for one in operation.numbers]
    match operation.kind:
        case "fft":
            return Spectrum.of(operand)
        case "ifft":
            return Inverse.of(operand)
        case "fit":
            return Fit.of(operand, *numbers)
        case "row_median":
            return RowMedians.of(operand)
        case "label":
            return Labelled.of(operand, *numbers)
        case "fill":
            return Filled.of(given, blame)
        case "drift":
            return Drift.of(operand, *numbers)
    weights, shape, edge = images[operation.kernel], kernels[operation.kernel].shape, binding.stage.edge
    normalized, method, same_holes = numbers
    like, turned = images["original"] if same_holes else None, operation.kind == "correlate"
    return Convolution.of(operand, weights, shape, edge, normalized, method, turned=turned, like=like)


def loses_no_detail(stage: Stage) -> bool:
    """Whether nothing but `fft` or `label` reads its input. An offset reaches only their mean or level."""
    readers = [one for one in stage.passes if any(read.image in OWN_IMAGES for read in one.reads)]
    return bool(readers) and all(one.operation and one.operation.kind in ("fft", "label") for one in readers)


def in_place_of(call: Call) -> Node | None:
    """The convolution itself, where `process` would only copy its result."""
    if call.function.function != "process" or len(call.reads) != 1 or call.stage.repeat:
        return None
    ((image, read),) = call.reads.items()
    given = read.node
    if not (isinstance(given, Convolution) and only_copies(call.stage.names, f"{image}_at")):
        return None
    alike = read == Input(given) and given.extent == call.extent
    return replace(given, descriptor=call.descriptor, keep=call.keep) if alike else None
