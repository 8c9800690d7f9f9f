local commands = require('starpath.commands')

local M = {}

---@return string[]
local function command_names()
  local names = vim.tbl_keys(commands)
  table.sort(names)
  return names
end

--- `:Starpath`. What follows `run` goes to the program; after the others it is a scenario's name.
---@param words string[]
function M.execute(words)
  local command, arguments = commands[words[1]], vim.list_slice(words, 2)
  if not command then
    local message = 'there is no command `%s`; expected %s'
    return require('starpath.server').fail(message:format(words[1], table.concat(command_names(), ', ')))
  end
  local scenario = #arguments > 0 and table.concat(arguments, ' ') or nil
  command({ textDocument = { uri = vim.uri_from_bufnr(0) }, scenario = scenario }, arguments)
end

---@param lead string
---@param line string
---@return string[]
function M.complete(lead, line)
  local is_first_word = line:match('^%s*%S+%s+%S*$')
  return vim.tbl_filter(function(name)
    return is_first_word and vim.startswith(name, lead)
  end, command_names())
end

---@param name string
---@return fun(command: lsp.Command)
function M.lens(name)
  return function(command)
    commands[name](command.arguments[1] --[[@as starpath.Target]], {})
  end
end

--- The server says this only of graphs and their test files, so other YAML gets neither hints nor lenses.
---@param uri string
function M.on_changed(uri)
  require('starpath.report').refresh()
  require('starpath.debug').register()
  local buffer = vim.uri_to_bufnr(uri)
  if not vim.api.nvim_buf_is_loaded(buffer) then
    return
  end
  local is_new = not vim.b[buffer].starpath_is_known
  vim.b[buffer].starpath_is_known = true
  if is_new and vim.g.starpath_hints ~= false then
    vim.lsp.inlay_hint.enable(true, { bufnr = buffer })
  end
  if vim.g.starpath_lenses == false then
    return
  elseif vim.fn.has('nvim-0.12') == 0 then
    ---@diagnostic disable-next-line: deprecated
    vim.lsp.codelens.refresh({ bufnr = buffer })
  elseif is_new then
    vim.lsp.codelens.enable(true, { bufnr = buffer })
  end
end

return M
