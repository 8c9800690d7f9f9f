-- Read-only windows beside a graph that follow its text: the compiled IR, and the simulated trace.

local server = require('starpath.server')

local M = {}

---@type table<integer, { request: string, target: starpath.Target }>
local shown = {}

---@param buffer integer
---@param text string
local function fill(buffer, text)
  if vim.api.nvim_buf_is_valid(buffer) then
    vim.bo[buffer].modifiable = true
    vim.api.nvim_buf_set_lines(buffer, 0, -1, true, vim.split(text, '\n', { trimempty = true }))
    vim.bo[buffer].modifiable = false
  end
end

---@param name string
---@param filetype string
---@return integer
local function open(name, filetype)
  for buffer in pairs(shown) do
    if vim.api.nvim_buf_is_valid(buffer) and vim.api.nvim_buf_get_name(buffer) == name then
      return buffer
    end
  end
  local buffer = vim.api.nvim_create_buf(false, true)
  vim.api.nvim_buf_set_name(buffer, name)
  vim.bo[buffer].bufhidden = 'wipe'
  vim.bo[buffer].filetype = filetype
  vim.keymap.set('n', 'q', '<Cmd>close<CR>', { buffer = buffer })
  vim.api.nvim_open_win(buffer, false, { split = 'right' })
  return buffer
end

---@param request 'compile'|'trace'
---@param target starpath.Target
function M.show(request, target)
  server.request(request, target, function(result)
    local name = ('starpath://%s%s'):format(request, vim.uri_to_fname(target.textDocument.uri))
    local buffer = open(name, request == 'compile' and 'yaml' or 'text')
    shown[buffer] = { request = request, target = target }
    fill(buffer, result.text)
  end)
end

function M.refresh()
  for buffer, report in pairs(shown) do
    if vim.api.nvim_buf_is_valid(buffer) then
      server.request(report.request, report.target, function(result)
        fill(buffer, result.text)
      end, function(message)
        fill(buffer, '# ' .. message)
      end)
    else
      shown[buffer] = nil
    end
  end
end

return M
