// Package notespb holds the server side of the notes.v1 services, in the shape that
// protoc-gen-go-grpc generates.
package notespb

import (
	context "context"

	grpc "google.golang.org/grpc"
	codes "google.golang.org/grpc/codes"
	status "google.golang.org/grpc/status"
	emptypb "google.golang.org/protobuf/types/known/emptypb"
)

const _ = grpc.SupportPackageIsVersion9

const (
	Notes_GetNote_FullMethodName     = "/notes.v1.Notes/GetNote"
	Notes_ListNotes_FullMethodName   = "/notes.v1.Notes/ListNotes"
	Notes_CreateNote_FullMethodName  = "/notes.v1.Notes/CreateNote"
	Notes_UpdateNote_FullMethodName  = "/notes.v1.Notes/UpdateNote"
	Notes_DeleteNote_FullMethodName  = "/notes.v1.Notes/DeleteNote"
	Notes_ArchiveNote_FullMethodName = "/notes.v1.Notes/ArchiveNote"
	Notes_WatchNotes_FullMethodName  = "/notes.v1.Notes/WatchNotes"
	Notes_ImportNotes_FullMethodName = "/notes.v1.Notes/ImportNotes"
	Notes_SyncNotes_FullMethodName   = "/notes.v1.Notes/SyncNotes"
)

// NotesServer is the server API for Notes service.
type NotesServer interface {
	GetNote(context.Context, *emptypb.Empty) (*emptypb.Empty, error)
	ListNotes(context.Context, *emptypb.Empty) (*emptypb.Empty, error)
	CreateNote(context.Context, *emptypb.Empty) (*emptypb.Empty, error)
	UpdateNote(context.Context, *emptypb.Empty) (*emptypb.Empty, error)
	DeleteNote(context.Context, *emptypb.Empty) (*emptypb.Empty, error)
	ArchiveNote(context.Context, *emptypb.Empty) (*emptypb.Empty, error)
	WatchNotes(*emptypb.Empty, grpc.ServerStreamingServer[emptypb.Empty]) error
	ImportNotes(grpc.ClientStreamingServer[emptypb.Empty, emptypb.Empty]) error
	SyncNotes(grpc.BidiStreamingServer[emptypb.Empty, emptypb.Empty]) error
	mustEmbedUnimplementedNotesServer()
}

// UnimplementedNotesServer must be embedded to have forward compatible implementations.
type UnimplementedNotesServer struct{}

func (UnimplementedNotesServer) GetNote(context.Context, *emptypb.Empty) (*emptypb.Empty, error) {
	return nil, status.Errorf(codes.Unimplemented, "method GetNote not implemented")
}
func (UnimplementedNotesServer) ListNotes(context.Context, *emptypb.Empty) (*emptypb.Empty, error) {
	return nil, status.Errorf(codes.Unimplemented, "method ListNotes not implemented")
}
func (UnimplementedNotesServer) CreateNote(context.Context, *emptypb.Empty) (*emptypb.Empty, error) {
	return nil, status.Errorf(codes.Unimplemented, "method CreateNote not implemented")
}
func (UnimplementedNotesServer) UpdateNote(context.Context, *emptypb.Empty) (*emptypb.Empty, error) {
	return nil, status.Errorf(codes.Unimplemented, "method UpdateNote not implemented")
}
func (UnimplementedNotesServer) DeleteNote(context.Context, *emptypb.Empty) (*emptypb.Empty, error) {
	return nil, status.Errorf(codes.Unimplemented, "method DeleteNote not implemented")
}
func (UnimplementedNotesServer) ArchiveNote(context.Context, *emptypb.Empty) (*emptypb.Empty, error) {
	return nil, status.Errorf(codes.Unimplemented, "method ArchiveNote not implemented")
}
func (UnimplementedNotesServer) WatchNotes(*emptypb.Empty, grpc.ServerStreamingServer[emptypb.Empty]) error {
	return status.Errorf(codes.Unimplemented, "method WatchNotes not implemented")
}
func (UnimplementedNotesServer) ImportNotes(grpc.ClientStreamingServer[emptypb.Empty, emptypb.Empty]) error {
	return status.Errorf(codes.Unimplemented, "method ImportNotes not implemented")
}
func (UnimplementedNotesServer) SyncNotes(grpc.BidiStreamingServer[emptypb.Empty, emptypb.Empty]) error {
	return status.Errorf(codes.Unimplemented, "method SyncNotes not implemented")
}
func (UnimplementedNotesServer) mustEmbedUnimplementedNotesServer() {}
func (UnimplementedNotesServer) testEmbeddedByValue()               {}

func RegisterNotesServer(s grpc.ServiceRegistrar, srv NotesServer) {
	if t, ok := srv.(interface{ testEmbeddedByValue() }); ok {
		t.testEmbeddedByValue()
	}
	s.RegisterService(&Notes_ServiceDesc, srv)
}

func _Notes_GetNote_Handler(srv interface{}, ctx context.Context, dec func(interface{}) error, interceptor grpc.UnaryServerInterceptor) (interface{}, error) {
	in := new(emptypb.Empty)
	if err := dec(in); err != nil {
		return nil, err
	}
	if interceptor == nil {
		return srv.(NotesServer).GetNote(ctx, in)
	}
	info := &grpc.UnaryServerInfo{
		Server:     srv,
		FullMethod: Notes_GetNote_FullMethodName,
	}
	handler := func(ctx context.Context, req interface{}) (interface{}, error) {
		return srv.(NotesServer).GetNote(ctx, req.(*emptypb.Empty))
	}
	return interceptor(ctx, in, info, handler)
}

func _Notes_ListNotes_Handler(srv interface{}, ctx context.Context, dec func(interface{}) error, interceptor grpc.UnaryServerInterceptor) (interface{}, error) {
	in := new(emptypb.Empty)
	if err := dec(in); err != nil {
		return nil, err
	}
	if interceptor == nil {
		return srv.(NotesServer).ListNotes(ctx, in)
	}
	info := &grpc.UnaryServerInfo{
		Server:     srv,
		FullMethod: Notes_ListNotes_FullMethodName,
	}
	handler := func(ctx context.Context, req interface{}) (interface{}, error) {
		return srv.(NotesServer).ListNotes(ctx, req.(*emptypb.Empty))
	}
	return interceptor(ctx, in, info, handler)
}

func _Notes_CreateNote_Handler(srv interface{}, ctx context.Context, dec func(interface{}) error, interceptor grpc.UnaryServerInterceptor) (interface{}, error) {
	in := new(emptypb.Empty)
	if err := dec(in); err != nil {
		return nil, err
	}
	if interceptor == nil {
		return srv.(NotesServer).CreateNote(ctx, in)
	}
	info := &grpc.UnaryServerInfo{
		Server:     srv,
		FullMethod: Notes_CreateNote_FullMethodName,
	}
	handler := func(ctx context.Context, req interface{}) (interface{}, error) {
		return srv.(NotesServer).CreateNote(ctx, req.(*emptypb.Empty))
	}
	return interceptor(ctx, in, info, handler)
}

func _Notes_UpdateNote_Handler(srv interface{}, ctx context.Context, dec func(interface{}) error, interceptor grpc.UnaryServerInterceptor) (interface{}, error) {
	in := new(emptypb.Empty)
	if err := dec(in); err != nil {
		return nil, err
	}
	if interceptor == nil {
		return srv.(NotesServer).UpdateNote(ctx, in)
	}
	info := &grpc.UnaryServerInfo{
		Server:     srv,
		FullMethod: Notes_UpdateNote_FullMethodName,
	}
	handler := func(ctx context.Context, req interface{}) (interface{}, error) {
		return srv.(NotesServer).UpdateNote(ctx, req.(*emptypb.Empty))
	}
	return interceptor(ctx, in, info, handler)
}

func _Notes_DeleteNote_Handler(srv interface{}, ctx context.Context, dec func(interface{}) error, interceptor grpc.UnaryServerInterceptor) (interface{}, error) {
	in := new(emptypb.Empty)
	if err := dec(in); err != nil {
		return nil, err
	}
	if interceptor == nil {
		return srv.(NotesServer).DeleteNote(ctx, in)
	}
	info := &grpc.UnaryServerInfo{
		Server:     srv,
		FullMethod: Notes_DeleteNote_FullMethodName,
	}
	handler := func(ctx context.Context, req interface{}) (interface{}, error) {
		return srv.(NotesServer).DeleteNote(ctx, req.(*emptypb.Empty))
	}
	return interceptor(ctx, in, info, handler)
}

func _Notes_ArchiveNote_Handler(srv interface{}, ctx context.Context, dec func(interface{}) error, interceptor grpc.UnaryServerInterceptor) (interface{}, error) {
	in := new(emptypb.Empty)
	if err := dec(in); err != nil {
		return nil, err
	}
	if interceptor == nil {
		return srv.(NotesServer).ArchiveNote(ctx, in)
	}
	info := &grpc.UnaryServerInfo{
		Server:     srv,
		FullMethod: Notes_ArchiveNote_FullMethodName,
	}
	handler := func(ctx context.Context, req interface{}) (interface{}, error) {
		return srv.(NotesServer).ArchiveNote(ctx, req.(*emptypb.Empty))
	}
	return interceptor(ctx, in, info, handler)
}

func _Notes_WatchNotes_Handler(srv interface{}, stream grpc.ServerStream) error {
	m := new(emptypb.Empty)
	if err := stream.RecvMsg(m); err != nil {
		return err
	}
	return srv.(NotesServer).WatchNotes(m, &grpc.GenericServerStream[emptypb.Empty, emptypb.Empty]{ServerStream: stream})
}

func _Notes_ImportNotes_Handler(srv interface{}, stream grpc.ServerStream) error {
	return srv.(NotesServer).ImportNotes(&grpc.GenericServerStream[emptypb.Empty, emptypb.Empty]{ServerStream: stream})
}

func _Notes_SyncNotes_Handler(srv interface{}, stream grpc.ServerStream) error {
	return srv.(NotesServer).SyncNotes(&grpc.GenericServerStream[emptypb.Empty, emptypb.Empty]{ServerStream: stream})
}

// Notes_ServiceDesc is the grpc.ServiceDesc for Notes service.
var Notes_ServiceDesc = grpc.ServiceDesc{
	ServiceName: "notes.v1.Notes",
	HandlerType: (*NotesServer)(nil),
	Methods: []grpc.MethodDesc{
		{
			MethodName: "GetNote",
			Handler:    _Notes_GetNote_Handler,
		},
		{
			MethodName: "ListNotes",
			Handler:    _Notes_ListNotes_Handler,
		},
		{
			MethodName: "CreateNote",
			Handler:    _Notes_CreateNote_Handler,
		},
		{
			MethodName: "UpdateNote",
			Handler:    _Notes_UpdateNote_Handler,
		},
		{
			MethodName: "DeleteNote",
			Handler:    _Notes_DeleteNote_Handler,
		},
		{
			MethodName: "ArchiveNote",
			Handler:    _Notes_ArchiveNote_Handler,
		},
	},
	Streams: []grpc.StreamDesc{
		{
			StreamName:    "WatchNotes",
			Handler:       _Notes_WatchNotes_Handler,
			ServerStreams: true,
		},
		{
			StreamName:    "ImportNotes",
			Handler:       _Notes_ImportNotes_Handler,
			ClientStreams: true,
		},
		{
			StreamName:    "SyncNotes",
			Handler:       _Notes_SyncNotes_Handler,
			ServerStreams: true,
			ClientStreams: true,
		},
	},
	Metadata: "notes/v1/notes.proto",
}

const (
	Admin_Flush_FullMethodName = "/notes.v1.Admin/Flush"
	Admin_Stats_FullMethodName = "/notes.v1.Admin/Stats"
)

// AdminServer is the server API for Admin service.
type AdminServer interface {
	Flush(context.Context, *emptypb.Empty) (*emptypb.Empty, error)
	Stats(context.Context, *emptypb.Empty) (*emptypb.Empty, error)
	mustEmbedUnimplementedAdminServer()
}

// UnimplementedAdminServer must be embedded to have forward compatible implementations.
type UnimplementedAdminServer struct{}

func (UnimplementedAdminServer) Flush(context.Context, *emptypb.Empty) (*emptypb.Empty, error) {
	return nil, status.Errorf(codes.Unimplemented, "method Flush not implemented")
}
func (UnimplementedAdminServer) Stats(context.Context, *emptypb.Empty) (*emptypb.Empty, error) {
	return nil, status.Errorf(codes.Unimplemented, "method Stats not implemented")
}
func (UnimplementedAdminServer) mustEmbedUnimplementedAdminServer() {}
func (UnimplementedAdminServer) testEmbeddedByValue()               {}

func RegisterAdminServer(s grpc.ServiceRegistrar, srv AdminServer) {
	if t, ok := srv.(interface{ testEmbeddedByValue() }); ok {
		t.testEmbeddedByValue()
	}
	s.RegisterService(&Admin_ServiceDesc, srv)
}

func _Admin_Flush_Handler(srv interface{}, ctx context.Context, dec func(interface{}) error, interceptor grpc.UnaryServerInterceptor) (interface{}, error) {
	in := new(emptypb.Empty)
	if err := dec(in); err != nil {
		return nil, err
	}
	if interceptor == nil {
		return srv.(AdminServer).Flush(ctx, in)
	}
	info := &grpc.UnaryServerInfo{
		Server:     srv,
		FullMethod: Admin_Flush_FullMethodName,
	}
	handler := func(ctx context.Context, req interface{}) (interface{}, error) {
		return srv.(AdminServer).Flush(ctx, req.(*emptypb.Empty))
	}
	return interceptor(ctx, in, info, handler)
}

func _Admin_Stats_Handler(srv interface{}, ctx context.Context, dec func(interface{}) error, interceptor grpc.UnaryServerInterceptor) (interface{}, error) {
	in := new(emptypb.Empty)
	if err := dec(in); err != nil {
		return nil, err
	}
	if interceptor == nil {
		return srv.(AdminServer).Stats(ctx, in)
	}
	info := &grpc.UnaryServerInfo{
		Server:     srv,
		FullMethod: Admin_Stats_FullMethodName,
	}
	handler := func(ctx context.Context, req interface{}) (interface{}, error) {
		return srv.(AdminServer).Stats(ctx, req.(*emptypb.Empty))
	}
	return interceptor(ctx, in, info, handler)
}

// Admin_ServiceDesc is the grpc.ServiceDesc for Admin service.
var Admin_ServiceDesc = grpc.ServiceDesc{
	ServiceName: "notes.v1.Admin",
	HandlerType: (*AdminServer)(nil),
	Methods: []grpc.MethodDesc{
		{
			MethodName: "Flush",
			Handler:    _Admin_Flush_Handler,
		},
		{
			MethodName: "Stats",
			Handler:    _Admin_Stats_Handler,
		},
	},
	Streams:  []grpc.StreamDesc{},
	Metadata: "notes/v1/notes.proto",
}
