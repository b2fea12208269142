// Next runs this before any page's code.
import { z } from "zod";

// Or zod would try `new Function` with its first schema, which the content security policy refuses.
z.config({ jitless: true });
