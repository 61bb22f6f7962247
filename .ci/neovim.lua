-- A real editor gets a diagnostic and applies its quick fix, with the settings in docs/editors.md.
-- Run from the checkout, with sharness-lint on PATH: nvim --clean --headless -l .ci/neovim.lua
local page = table.concat(vim.fn.readfile('docs/editors.md'), '\n')
assert(load(assert(page:match('```lua\n(.-)```'))))()

local folder = vim.fn.tempname()
local path = folder .. '/[é] a.json'
local policy = '{"pbp": 1, "id": "a", "notes": "😀", "files": {"read": ["%s"]}, "network": "none"}'
vim.fn.mkdir(folder, 'p')
vim.fn.writefile({ policy:format('/srv/pages/') }, path)
vim.o.swapfile = false
vim.cmd.edit(vim.fn.fnameescape(path))

local function wait_for(count, failure)
  assert(vim.wait(30000, function() return #vim.diagnostic.get(0) == count end), failure)
end

wait_for(1, 'no diagnostic arrived')
local found = vim.diagnostic.get(0)[1]
assert(found.code == 'PBP208', found.message)
vim.api.nvim_win_set_cursor(0, { found.lnum + 1, found.col })
vim.lsp.buf.code_action({ apply = true })
wait_for(0, 'the quick fix did not clear the diagnostic')
vim.cmd.write()
assert(vim.fn.readfile(path)[1] == policy:format('/srv/pages'), 'the quick fix wrote other text')
