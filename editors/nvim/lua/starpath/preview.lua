-- The diagram in a browser. `starpath preview --editor` hears of edits and the cursor, and prints each click.

local server = require('starpath.server')

local M = {}

--- Those of the files that a graph can be made of.
local EXTENSIONS = { 'yaml', 'yml', 'py', 'clp', 'toml' }

--- By graph. There is no address while the job starts.
---@type table<string, { job: integer, address?: string }>
local previews = {}

---@param news table
local function tell(news)
  for _, preview in pairs(previews) do
    vim.fn.chansend(preview.job, vim.json.encode(news) .. '\n')
  end
end

local function tell_unsaved()
  local texts = vim.empty_dict()
  for _, buffer in ipairs(vim.fn.getbufinfo({ bufloaded = 1, bufmodified = 1 })) do
    if vim.list_contains(EXTENSIONS, vim.fn.fnamemodify(buffer.name, ':e')) then
      texts[buffer.name] = table.concat(vim.api.nvim_buf_get_lines(buffer.bufnr, 0, -1, false), '\n') .. '\n'
    end
  end
  tell({ unsaved = texts })
end

local function tell_cursor()
  tell({ cursor = { file = vim.api.nvim_buf_get_name(0), line = vim.fn.line('.'), column = vim.fn.charcol('.') } })
end

local function follow()
  local group = vim.api.nvim_create_augroup('starpath.preview', {})
  local pattern = ('*.{%s}'):format(table.concat(EXTENSIONS, ','))
  local function on(events, action)
    -- Scheduled, so that a buffer which is written or unloaded no longer counts as unsaved.
    vim.api.nvim_create_autocmd(events, { group = group, pattern = pattern, callback = vim.schedule_wrap(action) })
  end
  on({ 'TextChanged', 'TextChangedI', 'BufWritePost', 'BufUnload' }, tell_unsaved)
  on({ 'CursorMoved', 'CursorMovedI' }, tell_cursor)
  tell_unsaved()
end

---@param address string
local function browse(address)
  vim.notify('starpath: the preview is at ' .. address)
  vim.ui.open(address)
end

---@param preview { address?: string }
---@param printed string The address, or `FILE:LINE:COLUMN`.
local function hear(preview, printed)
  local file, line, column = printed:match('^(.+):(%d+):(%d+)$')
  if file then
    vim.cmd('hide drop ' .. vim.fn.fnameescape(file))
    vim.fn.setcursorcharpos({ tonumber(line), tonumber(column) })
  elseif vim.startswith(printed, 'http:') then
    preview.address = printed
    browse(printed)
  end
end

---@param graph string
function M.open(graph)
  if previews[graph] then
    return previews[graph].address and browse(previews[graph].address)
  end
  local preview, errors = {}, {}
  preview.job = vim.fn.jobstart({ server.program(), 'preview', graph, '--no-open', '--editor' }, {
    on_stdout = function(_, lines)
      for _, line in ipairs(lines) do
        hear(preview, line)
      end
    end,
    on_stderr = function(_, lines)
      vim.list_extend(errors, lines)
    end,
    on_exit = function()
      previews[graph] = nil
      if not preview.address then
        server.fail(vim.trim(table.concat(errors, '\n')))
      end
    end,
  })
  previews[graph] = preview
  follow()
end

return M
