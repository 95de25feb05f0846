// Starts dist/ anew, with the files that the Python package has too. tsc then adds the code.

import { cp, rm } from "node:fs/promises";

await rm("dist", { recursive: true, force: true });
await cp("../komawari/weights/fast.onnx", "dist/model.onnx");
await cp("../LICENSE", "dist/LICENSE");
