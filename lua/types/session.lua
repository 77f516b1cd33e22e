---@meta dpwb.native.session

---@class dpwb.native.session
---@field version string
---@field own_source string a pattern for the chunk names of dpwb's own modules
---@field kernels string the variant in use, as in "avx2"
---@field blas_core string the CPU for which OpenBLAS chose its code
local session = {}

---@param seed? integer
---@return integer
function session.seed(seed) end

---@param count? integer
---@return integer
function session.threads(count) end

---@return number
function session.clock() end

---Whether notes and progress are off; true turns them off for good.
---@param silence? true
---@return boolean
function session.quiet(silence) end

---@param label string
---@param fraction number 1 ends the work
function session.progress(label, fraction) end

---Whether Ctrl-C is in force. Code that catches errors must then raise them again.
---@return boolean
function session.interrupted() end

---The files that are compiled in, as "lua/dpwb/init.lua".
---@return string[]
function session.embedded_paths() end

---@param message string
function session.fail(message) end

---Moves to the stream of the item at `index`. Closing the result restores seed, stream and threads.
---@param index integer
---@param seed? integer
---@return any
function session.branch(index, seed) end

return session
