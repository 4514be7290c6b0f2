"""All GLSL: built-in stages in stages/<group>/, includes in lib/, the engine's own passes in engine/."""

from pathlib import Path

ROOT = Path(__file__).parent
